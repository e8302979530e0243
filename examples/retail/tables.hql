-- The landing tables read the files as the shops' systems export them.
CREATE TABLE IF NOT EXISTS products (
  sku      STRING,
  name     STRING,
  category STRING,
  price    DECIMAL(8,2),
  tags     ARRAY<STRING>
)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' COLLECTION ITEMS TERMINATED BY '|'
TBLPROPERTIES ('skip.header.line.count' = '1');

CREATE TABLE IF NOT EXISTS raw_sales (
  order_id INT,
  sold_at  STRING,
  shop     STRING,
  customer INT,
  sku      STRING,
  quantity STRING COMMENT 'Typed in at the till; not always a number'
)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' NULL DEFINED AS ''
TBLPROPERTIES ('skip.header.line.count' = '1');

CREATE TABLE IF NOT EXISTS sales (
  order_id INT,
  sold_at  TIMESTAMP,
  shop     STRING,
  customer INT,
  sku      STRING,
  quantity INT,
  amount   DECIMAL(10,2)
)
PARTITIONED BY (day STRING)
CLUSTERED BY (customer) SORTED BY (customer) INTO 2 BUCKETS
STORED AS ORC;

CREATE TABLE IF NOT EXISTS rejected_sales (order_id INT, reason STRING);
