-- TPC-H's tables in ${format}, from the generator's text files under ${data}.

create external table if not exists region_text (
  r_regionkey int, r_name string, r_comment string)
row format delimited fields terminated by '|' location '${data}/region';
drop table if exists region;
create table region stored as ${format} as select * from region_text;

create external table if not exists nation_text (
  n_nationkey int, n_name string, n_regionkey int, n_comment string)
row format delimited fields terminated by '|' location '${data}/nation';
drop table if exists nation;
create table nation stored as ${format} as select * from nation_text;

create external table if not exists supplier_text (
  s_suppkey bigint, s_name string, s_address string, s_nationkey int, s_phone string,
  s_acctbal decimal(15,2), s_comment string)
row format delimited fields terminated by '|' location '${data}/supplier';
drop table if exists supplier;
create table supplier stored as ${format} as select * from supplier_text;

create external table if not exists customer_text (
  c_custkey bigint, c_name string, c_address string, c_nationkey int, c_phone string,
  c_acctbal decimal(15,2), c_mktsegment string, c_comment string)
row format delimited fields terminated by '|' location '${data}/customer';
drop table if exists customer;
create table customer stored as ${format} as select * from customer_text;

create external table if not exists part_text (
  p_partkey bigint, p_name string, p_mfgr string, p_brand string, p_type string, p_size int,
  p_container string, p_retailprice decimal(15,2), p_comment string)
row format delimited fields terminated by '|' location '${data}/part';
drop table if exists part;
create table part stored as ${format} as select * from part_text;

create external table if not exists partsupp_text (
  ps_partkey bigint, ps_suppkey bigint, ps_availqty int, ps_supplycost decimal(15,2), ps_comment string)
row format delimited fields terminated by '|' location '${data}/partsupp';
drop table if exists partsupp;
create table partsupp stored as ${format} as select * from partsupp_text;

create external table if not exists orders_text (
  o_orderkey bigint, o_custkey bigint, o_orderstatus string, o_totalprice decimal(15,2),
  o_orderdate date, o_orderpriority string, o_clerk string, o_shippriority int, o_comment string)
row format delimited fields terminated by '|' location '${data}/orders';
drop table if exists orders;
create table orders stored as ${format} as select * from orders_text;

create external table if not exists lineitem_text (
  l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber int, l_quantity decimal(15,2),
  l_extendedprice decimal(15,2), l_discount decimal(15,2), l_tax decimal(15,2), l_returnflag string,
  l_linestatus string, l_shipdate date, l_commitdate date, l_receiptdate date, l_shipinstruct string,
  l_shipmode string, l_comment string)
row format delimited fields terminated by '|' location '${data}/lineitem';
drop table if exists lineitem;
create table lineitem stored as ${format} as select * from lineitem_text;
