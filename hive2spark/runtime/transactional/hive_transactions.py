"""What the metastore knows of Hive's own transactions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from py4j.java_gateway import get_field

from hive2spark.catalog.model import Table
from hive2spark.errors import ExecutionError
from hive2spark.runtime import jvm
from hive2spark.runtime.transactional.hive_layout import Validity

if TYPE_CHECKING:
    from hive2spark.runtime.engine import Engine

_THRIFT = "org.apache.thrift.protocol"
_STOP, _I64, _STRING, _STRUCT, _LIST = 0, 10, 11, 12, 15
_CALL, _EXCEPTION, _UNKNOWN_METHOD = 1, 3, 1


def validity_of(table: Table, engine: Engine) -> Validity:
    transactions = _transactions(engine)
    if transactions.high_water is None:
        return transactions
    request = (table.qualified_name, _as_valid_txn_list(transactions))
    answer = engine.metastore.client.with_connection(lambda it: _get_valid_write_ids(it, *request))
    return transactions if answer is None else _write_ids(answer)


def lock_holders(table: Table, engine: Engine) -> list[str]:
    """Hive's writers that hold or await a lock on the table. A reader's lock has no transaction in Hive 2."""
    if _transactions(engine).high_water is None:
        return []
    request = engine.metastore.client.new("ShowLocksRequest")
    request.setDbname(table.database)
    request.setTablename(table.name)
    locks = engine.metastore.client.call("showLocks", request).getLocks() or ()
    return sorted(
        {f"{it.getTxnid()} ({it.getUser()} on {it.getHostname()})" for it in locks if it.getTxnid()}
    )


def _transactions(engine: Engine) -> Validity:
    try:
        answer = engine.metastore.client.call("showTxns")
    except ExecutionError as error:
        # A metastore that DataNucleus made, as an embedded one is, has no tables for transactions.
        if "next_txn_id" in error.message.lower() and "exist" in error.message:
            return Validity()
        raise
    states = {it.getId(): it.getState().name() for it in answer.getOpen_txns()}
    open_, aborted = (frozenset(id_ for id_ in states if states[id_] == it) for it in ("OPEN", "ABORTED"))
    return Validity(answer.getTxn_high_water_mark() or None, open_, aborted)


def _as_valid_txn_list(transactions: Validity) -> str:
    """ValidReadTxnList.writeToString"""
    lists = (",".join(map(str, sorted(ids))) for ids in (transactions.open, transactions.aborted))
    return ":".join([str(transactions.high_water), str(min(transactions.open, default=2**63 - 1)), *lists])


def _write_ids(answer: dict[int, Any]) -> Validity:
    """From a TableValidWriteIds, where a bit set says which of the invalid ids are aborted."""
    invalid, bits = answer[3], int.from_bytes(answer[5], "little")
    aborted = frozenset(id_ for at, id_ in enumerate(invalid) if bits >> at & 1)
    return Validity(answer[2] or None, frozenset(invalid) - aborted, aborted, write_ids=True)


def _get_valid_write_ids(client: Any, table_name: str, valid_txn_list: str) -> dict[int, Any] | None:
    """Hive 3's call, which Spark's Hive 2 client lacks. None if the metastore lacks it too."""
    if client.isLocalMetaStore():
        return None
    fields = jvm.java_class("org.apache.commons.lang3.reflect.FieldUtils")
    retrying = jvm.java_class("java.lang.reflect.Proxy").getInvocationHandler(client)
    protocol = fields.readField(fields.readField(retrying, "base", True), "client", True).getOutputProtocol()
    _send(protocol, table_name, valid_txn_list)
    failed = _field(protocol.readMessageBegin(), "type") == _EXCEPTION
    reply = _read(protocol, _STRUCT)
    protocol.readMessageEnd()
    if failed and reply.get(2) == _UNKNOWN_METHOD:
        return None
    if failed or 0 not in reply:
        raise ExecutionError(f"The metastore gave no write ids for {table_name}: {reply}")
    answer: dict[int, Any] = reply[0][1][0]
    return answer


def _send(protocol: Any, table_name: str, valid_txn_list: str) -> None:
    def field(number: int, kind: int) -> None:
        protocol.writeFieldBegin(jvm.java_class(f"{_THRIFT}.TField")("", kind, number))

    struct = jvm.java_class(f"{_THRIFT}.TStruct")("")
    protocol.writeMessageBegin(jvm.java_class(f"{_THRIFT}.TMessage")("get_valid_write_ids", _CALL, 0))
    protocol.writeStructBegin(struct)
    field(1, _STRUCT)
    protocol.writeStructBegin(struct)
    field(1, _LIST)
    protocol.writeListBegin(jvm.java_class(f"{_THRIFT}.TList")(_STRING, 1))
    protocol.writeString(table_name)
    field(2, _STRING)
    protocol.writeString(valid_txn_list)
    for _ in ("request", "arguments"):
        protocol.writeFieldStop()
        protocol.writeStructEnd()
    protocol.writeMessageEnd()
    protocol.getTransport().flush()


def _read(protocol: Any, kind: int) -> Any:
    if kind == _STRUCT:
        protocol.readStructBegin()
        fields = {}
        while (kind := _field(field := protocol.readFieldBegin(), "type")) != _STOP:
            fields[_field(field, "id")] = _read(protocol, kind)
        protocol.readStructEnd()
        return fields
    if kind == _LIST:
        header = protocol.readListBegin()
        return [_read(protocol, _field(header, "elemType")) for _ in range(_field(header, "size"))]
    if kind == _STRING:
        return bytes(
            jvm.java_class("org.apache.thrift.TBaseHelper").byteBufferToByteArray(protocol.readBinary())
        )
    return protocol.readI64() if kind == _I64 else protocol.readI32()


def _field(header: Any, name: str) -> int:
    return int(get_field(header, name))
