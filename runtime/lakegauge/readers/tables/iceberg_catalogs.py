"""Which metadata file of an Iceberg table is the current one. Only its catalog can say."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import ForbiddenError, NoSuchTableError, OAuthError, UnauthorizedError
from pyiceberg.io import FileIO
from pyiceberg.serializers import FromInputFile
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.typedef import EMPTY_DICT, Properties

from lakegauge.cloud.aws import AwsKeys, aws_client
from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import SourceError, SpecError
from lakegauge.readers.locations import StorageOptions
from lakegauge.spec.owners import is_loopback
from lakegauge.spec.sources import ICEBERG_SECRETS, REST_CATALOG


def current_metadata(
    location: str,
    options: Mapping[str, str],
    files: FileIO,
    storage_options: StorageOptions,
    secrets: Secrets,
) -> TableMetadata:
    if location.startswith(REST_CATALOG):
        return _in_rest_catalog(location, options.get("warehouse"), files, secrets)
    if location.startswith("glue://"):
        location = _in_glue(location, options.get("region"), storage_options)
    elif not location.endswith((".metadata.json", ".metadata.json.gz")):
        location = _hinted(location.rstrip("/"), files)
    return FromInputFile.table_metadata(files.new_input(location))


def _hinted(folder: str, files: FileIO) -> str:
    if not (hint := files.new_input(f"{folder}/metadata/version-hint.text")).exists():
        raise SourceError(
            f"{folder} has no version hint, and its newest metadata file may be of a commit that failed. "
            "Give that file, or the table in its catalog: glue://DATABASE/TABLE or iceberg+https://HOST/TABLE."
        )
    with hint.open() as stream:
        version = stream.read(1_000).decode().strip()
    name = f"v{version}" if version.isdigit() else version.removesuffix(".metadata.json")
    return f"{folder}/metadata/{name}.metadata.json"


def _in_glue(location: str, region: str | None, storage_options: StorageOptions) -> str:
    database, _, name = location.removeprefix("glue://").partition("/")
    if not (database and name):
        raise SpecError(f"{location}: write glue://DATABASE/TABLE?region=REGION.")
    glue = aws_client("glue", region, AwsKeys.from_s3fs(storage_options))
    table = glue.get_table(DatabaseName=database, Name=name)["Table"]
    if not (pointer := table.get("Parameters", {}).get("metadata_location")):
        folder = table.get("StorageDescriptor", {}).get("Location")
        raise SourceError(f"{location} is no Iceberg table. Give its folder as the path: {folder}.")
    return str(pointer)


def _in_rest_catalog(location: str, warehouse: str | None, files: FileIO, secrets: Secrets) -> TableMetadata:
    class Catalog(RestCatalog):
        def _load_file_io(self, properties: Properties = EMPTY_DICT, location: str | None = None) -> FileIO:
            return files

    address, _, table = location.removeprefix("iceberg+").rpartition("/")
    url = urlsplit(address)
    if "." not in table or not url.hostname or "@" in url.netloc:
        raise SpecError("Write a REST catalog's table as iceberg+https://HOST/PATH/NAMESPACE.TABLE.")
    if url.scheme != "https" and not is_loopback(url.hostname):
        raise SpecError(f"{location}: a catalog needs https://. Only this machine may use http://.")
    login = {key: secrets.get("iceberg", key) for key in ICEBERG_SECRETS}
    properties = {key: value.decode().strip() for key, value in login.items() if value}
    properties |= {"warehouse": warehouse} if warehouse else {}
    try:
        found: TableMetadata = Catalog("lakegauge", uri=address, **properties).load_table(table).metadata
        return found
    except (ForbiddenError, OAuthError, UnauthorizedError):
        raise SourceError(
            f"{address} refused the login. Give the secret iceberg.token or iceberg.credential."
        ) from None
    except NoSuchTableError:
        raise SourceError(f"{address} has no table {table}.") from None
