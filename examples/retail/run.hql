-- A small retail warehouse: land text files, clean them into ORC, and report.
--
--   hive2spark example
--   hive2spark -S --hivevar retail=examples/retail -f examples/retail/run.hql
--
-- It can be run again: each step overwrites what it wrote before.

CREATE DATABASE IF NOT EXISTS retail_example COMMENT 'The example of hive2spark';
USE retail_example;

source ${retail}/tables.hql;
source ${retail}/load.hql;
source ${retail}/reports.hql;
