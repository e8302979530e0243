"""Run HiveQL unchanged on Spark, with Hive's results and Hive's files."""
