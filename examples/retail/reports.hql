SET hive.cli.print.header=true;

!echo == Revenue by day;
SELECT day, orders, revenue, sum(revenue) OVER (ORDER BY day) AS to_date
FROM (SELECT day, count(DISTINCT order_id) AS orders, sum(amount) AS revenue FROM sales GROUP BY day) days
ORDER BY day;

!echo == Best product of each category;
WITH ranked AS (
  SELECT p.category, p.name, sum(s.amount) AS revenue,
         rank() OVER (PARTITION BY p.category ORDER BY sum(s.amount) DESC) AS place
  FROM sales s JOIN products p ON s.sku = p.sku
  GROUP BY p.category, p.name
)
SELECT category, name, revenue FROM ranked WHERE place = 1 ORDER BY category;

!echo == Units by tag;
SELECT tag, sum(quantity) AS units, sort_array(collect_set(shop)) AS shops
FROM (SELECT s.quantity, s.shop, p.tags FROM sales s JOIN products p ON s.sku = p.sku) sold
LATERAL VIEW explode(tags) tagged AS tag
GROUP BY tag
ORDER BY units DESC, tag;

!echo == Rejected rows;
SELECT order_id, reason FROM rejected_sales ORDER BY order_id;
