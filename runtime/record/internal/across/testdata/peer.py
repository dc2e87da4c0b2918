"""Reads and writes files with fastavro, pyarrow and openpyxl, for the conformance tests.

peer.py read FORMAT FILE   prints the records as JSON lines, each value with its Python type
peer.py write DIRECTORY    writes the same records in many codecs and encodings
"""
import base64
import datetime
import decimal
import json
import sys

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def tagged(v):
    text = base64.b64encode(v).decode() if isinstance(v, bytes) else format(v, "f") if isinstance(v, decimal.Decimal) else v.isoformat()
    return f"{type(v).__name__} {text}"


def read(kind, path):
    if kind == "avro":
        return fastavro.reader(open(path, "rb"))
    if kind == "parquet":
        return pq.read_table(path, page_checksum_verification=True).to_pylist(maps_as_pydicts="strict")
    if kind == "parquet-filtered":
        return pq.read_table(path, filters=[("id", "=", 29998), ("site", "=", "plant-3"), ("total", ">", decimal.Decimal(29998))]).to_pylist()
    header, *rows = openpyxl.load_workbook(path).active.iter_rows()
    return [{h.value: "formula" if c.data_type == "f" else c.value for h, c in zip(header, row)} for row in rows]


def rows():
    for i in range(3000):
        yield {
            "id": i * i - 5000, "name": None if i % 5 == 0 else f"name {i % 700}", "ok": i % 3 == 0, "ratio": i / 4,
            "total": decimal.Decimal(i - 9).scaleb(-2), "day": datetime.date(1969, 12, 1) + datetime.timedelta(i),
            "at": datetime.datetime(2024, 3, 1, tzinfo=datetime.timezone.utc) + datetime.timedelta(milliseconds=1001 * i),
            "tags": None if i % 7 == 0 else [{"k": j or None} for j in range(i % 4)],
        }


def write(directory):
    table = pa.Table.from_pylist(list(rows()))
    plain = {"use_dictionary": False}
    options = {codec: {"compression": codec} for codec in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]} | {
        "v2": {"data_page_version": "2.0", **plain}, "int96": {"use_deprecated_int96_timestamps": True},
        "small": {"data_page_size": 100, "write_batch_size": 7, "row_group_size": 1000, "dictionary_pagesize_limit": 900, "write_page_checksum": True},
        "old": {"version": "1.0", "use_compliant_nested_type": False, "store_decimal_as_integer": True},
        "delta": {"column_encoding": {"id": "DELTA_BINARY_PACKED", "name": "DELTA_BYTE_ARRAY", "total": "DELTA_BYTE_ARRAY", "ok": "RLE"}, **plain},
        "split": {"column_encoding": {"id": "BYTE_STREAM_SPLIT", "ratio": "BYTE_STREAM_SPLIT", "name": "DELTA_LENGTH_BYTE_ARRAY"}, **plain},
    }
    for name, option in options.items():
        pq.write_table(table, f"{directory}/same-{name}.parquet", **option)
    types = {
        "id": "long", "name": ["string", "null"], "ok": "boolean", "ratio": "double",
        "total": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
        "day": {"type": "int", "logicalType": "date"}, "at": {"type": "long", "logicalType": "timestamp-millis"},
        "tags": ["null", {"type": "array", "items": {"type": "record", "name": "T", "fields": [{"name": "k", "type": ["null", "int"]}]}}],
    }
    schema = {"type": "record", "name": "R", "fields": [{"name": n, "type": t} for n, t in types.items()]}
    for codec in ["null", "deflate", "snappy", "zstandard", "bzip2"]:
        with open(f"{directory}/same-{codec}.avro", "wb") as out:
            fastavro.writer(out, schema, rows(), codec=codec)
    with open(f"{directory}/want.jsonl", "w") as out:
        for row in rows():
            print(json.dumps(row, default=lambda v: tagged(v).split()[1]), file=out)

    rare = {
        "u64": pa.array([2**64 - 1, 1], pa.uint64()), "u32": pa.array([2**32 - 1, 1], pa.uint32()), "nothing": pa.nulls(2),
        "half": pa.array([-1.5, 1], pa.float32()).cast(pa.float16()), "nan": [1.0, float("nan")],
        "clock": pa.array([1, 0], pa.time64("ns")), "uuid": pa.array([bytes(range(16))] * 2, pa.uuid()),
    }
    pq.write_table(pa.table(rare), f"{directory}/rare.parquet")

    book = openpyxl.Workbook()
    book.active.append(["zip", "n", "day", "at", "ok", "clock", "code"])
    book.active.append(["01234", 1.1, datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 12, 0, 0, 123000), True, datetime.time(9, 30), 42])
    book.active["G2"].number_format = "00000"
    book.save(f"{directory}/book.xlsx")


if sys.argv[1] == "write":
    write(sys.argv[2])
else:
    for record in read(*sys.argv[2:]):
        print(json.dumps(record, default=tagged))
