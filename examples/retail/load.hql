LOAD DATA LOCAL INPATH '${retail}/data/products.csv' OVERWRITE INTO TABLE products;
LOAD DATA LOCAL INPATH '${retail}/data/sales.csv' OVERWRITE INTO TABLE raw_sales;

SET hive.exec.dynamic.partition.mode=nonstrict;

-- One pass over the source fills both tables. If either branch fails, neither table changes.
FROM (
  SELECT r.order_id, r.sold_at, r.shop, r.customer, r.sku, CAST(r.quantity AS INT) AS quantity, p.price
  FROM raw_sales r LEFT JOIN products p ON r.sku = p.sku
) checked
INSERT OVERWRITE TABLE sales PARTITION (day)
  SELECT order_id, sold_at, shop, customer, sku, quantity, quantity * price, to_date(sold_at)
  WHERE quantity IS NOT NULL AND price IS NOT NULL
INSERT OVERWRITE TABLE rejected_sales
  SELECT order_id, IF(price IS NULL, concat('unknown product ', sku), 'bad quantity')
  WHERE quantity IS NULL OR price IS NULL;
