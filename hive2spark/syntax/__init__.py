"""HiveQL to trees."""
