"""`hive2spark serve`: HiveServer2's protocol for remote clients, and a warm Spark for the owner."""
