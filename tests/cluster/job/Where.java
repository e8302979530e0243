import org.apache.hadoop.hive.ql.exec.UDF;
import org.apache.hadoop.hive.ql.udf.UDFType;

/** Tells about the JVM that evaluates it. */
@UDFType(deterministic = false)
public class Where extends UDF {
  public String evaluate(Integer row) {
    return org.apache.spark.SparkEnv.get().executorId().equals("driver") ? "driver"
        : "executor in " + java.util.TimeZone.getDefault().getID();
  }
}
