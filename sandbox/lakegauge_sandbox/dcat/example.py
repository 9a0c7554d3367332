"""A small lake in the AWS stand-in: the Glue database `parq`, with `store` and `item`."""

import io

import pyarrow as pa
import pyarrow.parquet as pq

from lakegauge_sandbox.aws import AwsStandIn

REGION, BUCKET, DATABASE = "us-west-2", "tpcds-oracle-parq", "parq"

_GLUE_TYPES = {pa.int64(): "bigint", pa.float64(): "double", pa.string(): "string"}


def add_example_lake(aws: AwsStandIn) -> None:
    add_database(aws, DATABASE)
    put_table(aws, "store", pa.table({"s_store_sk": [1, 2, 3], "s_state": ["TN", "SD", "TN"]}))
    put_table(aws, "item", pa.table({"i_item_sk": [10, 11], "i_current_price": [2.5, 7.25]}))


def add_database(aws: AwsStandIn, database: str) -> None:
    aws.add_bucket(BUCKET, REGION)
    location = f"s3://{BUCKET}/{database}/"
    aws.client("glue", REGION).create_database(DatabaseInput={"Name": database, "LocationUri": location})


def put_table(
    aws: AwsStandIn, name: str, rows: pa.Table, database: str = DATABASE, kind: str = "parquet"
) -> None:
    """Write a table's one file, and create or update it in Glue as a crawler would."""
    content, folder = io.BytesIO(), f"{database}/{name}"
    pq.write_table(rows, content)
    aws.client("s3", REGION).put_object(Bucket=BUCKET, Key=f"{folder}/0.parquet", Body=content.getvalue())
    columns = [{"Name": column.name, "Type": _GLUE_TYPES[column.type]} for column in rows.schema]
    table = {
        "Name": name,
        "Parameters": {"classification": kind},
        "StorageDescriptor": {"Columns": columns, "Location": f"s3://{BUCKET}/{folder}/"},
    }
    glue = aws.client("glue", REGION)
    try:
        glue.create_table(DatabaseName=database, TableInput=table)
    except glue.exceptions.AlreadyExistsException:
        glue.update_table(DatabaseName=database, TableInput=table)
