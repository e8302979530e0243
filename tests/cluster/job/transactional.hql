SET hive.support.concurrency=true;
SET hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;

CREATE TABLE stock (id INT, pieces INT, counted TIMESTAMP)
CLUSTERED BY (id) INTO 2 BUCKETS STORED AS ORC TBLPROPERTIES ('transactional' = 'true');
INSERT INTO stock VALUES (1, 10, '2021-07-01 01:02:03'), (2, 20, NULL), (3, 30, NULL);

MERGE INTO stock USING (SELECT stack(3, 1, 5, 2, 0, 4, 40) AS (id, pieces)) delivery ON stock.id = delivery.id
WHEN MATCHED AND delivery.pieces = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET pieces = stock.pieces + delivery.pieces
WHEN NOT MATCHED THEN INSERT VALUES (delivery.id, delivery.pieces, NULL);

SELECT * FROM stock ORDER BY id;
