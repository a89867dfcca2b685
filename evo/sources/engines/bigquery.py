"""BigQuery, through Google's client. A URL's host is the project, and its path a dataset."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from evo.errors import QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.fetching import fetched
from evo.sources.protocol import (
    MAX_HISTORY,
    TAG,
    CapError,
    ColumnInfo,
    Engine,
    ForeignKey,
    Location,
    Rows,
    TableInfo,
)
from evo.sources.servers.screening import beyond_the_source, not_a_read, query_tokens, refuse_functions
from evo.sources.servers.urls import resolve
from evo.sources.visible_keys import without_lost_keys
from evo.sql.capabilities import Capabilities, DateTemplates, JsonTemplates

_SCOPES = ["https://www.googleapis.com/auth/bigquery"]
_LABELS = {"tool": TAG}
_LEAST_BILLED = 10 * 2**20  # For each table that a query reads.
_REQUEST_SECONDS = 30
_PARALLEL = 8
_DAY = "DATE(CAST({0} AS DATETIME))"
_UNSAFE = re.compile(r"external_\w+")
_NAMESPACES = ("safe", "net", "safe.net", "hll_count", "kll_quantiles")
# The API still gives the types their names in legacy SQL.
_TYPES = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}


class BigQuery(Engine):
    dialect = "bigquery"
    schemes = ("bigquery",)
    extra = "bigquery"
    estimates = True
    default_max_gb = 100
    idle_seconds = 300
    capabilities = Capabilities(
        mixes_zoned_times=False,
        enforces_keys=False,
        date_truncation={
            "day": _DAY,
            "week": f"DATE_SUB({_DAY}, INTERVAL MOD(EXTRACT(DAYOFWEEK FROM {_DAY}) + 5, 7) DAY)",
            **{grain: f"DATE_TRUNC({_DAY}, {grain.upper()})" for grain in ("month", "quarter", "year")},
        },
        date_templates=DateTemplates(
            add_days="DATE_ADD(CAST({0} AS DATE), INTERVAL CAST({1} AS INT64) DAY)",
            add_months="DATE_ADD(CAST({0} AS DATE), INTERVAL {1} MONTH)",
            add_minutes="DATETIME_ADD({0}, INTERVAL CAST({1} AS INT64) MINUTE)",
            in_utc="DATETIME({0}, 'UTC')",
            between_zones="DATETIME(TIMESTAMP({0}, {1}), {2})",
        ),
        json=JsonTemplates(
            printed="TO_JSON_STRING({0})",
            if_valid="SAFE.PARSE_JSON({0})",
            integer="CAST({0} AS INT64)",
            number="CAST({0} AS FLOAT64)",
        ),
        # It takes no seed, but nothing else makes a query bill less than its whole columns.
        sample="{table} t TABLESAMPLE SYSTEM ({percent} PERCENT)",
    )
    views_query = ""
    functions_query = ""  # Each is named with its dataset, which `screen` refuses.

    @classmethod
    def screen(cls, sql: str) -> None:
        from sqlglot.tokens import TokenType

        tokens = query_tokens(sql, cls.dialect)
        refuse_functions(tokens, _UNSAFE, _NAMESPACES)
        words = ".".join(token.text.lower() for token in tokens if token.token_type != TokenType.STRING)
        if re.search(r"information_schema\.+(jobs|sessions)", words):
            raise beyond_the_source("A view of what others have run")

    def connect(self) -> "BigQueryConnection":
        with self.needing_driver():
            return BigQueryConnection(self.location)


ENGINE = BigQuery


class BigQueryConnection:
    def __init__(self, location: Location) -> None:
        from google.cloud.bigquery import DEFAULT_RETRY, Client

        self._source, self._address = location.name, resolve(location.config.url)
        self._project, self._dataset = self._address.host, self._address.path
        options = self._address.only("location", "billing_project", "credentials_file", "access_token", "endpoint")
        if not self._project or self._address.user or "/" in self._dataset:
            raise UnreachableError("A BigQuery URL is bigquery://PROJECT/DATASET.", "Correct it.")
        billed = options.get("billing_project", self._project)
        # A name with no project is looked up in the one that pays.
        self._catalog = self._project if billed != self._project else ""
        # By default, the driver tries for ten minutes.
        self._patience = {"retry": DEFAULT_RETRY.with_timeout(_REQUEST_SECONDS), "timeout": _REQUEST_SECONDS}
        self._job: Any = None
        self._estimated = ("", 0)
        with self._errors():
            self._client: Any = Client(
                project=billed,
                credentials=_credentials(options, location.root),
                location=options.get("location"),
                client_options={"api_endpoint": options.get("endpoint")},
            )

    def tables(self) -> list[TableInfo]:
        """From the API, which is free. A query of INFORMATION_SCHEMA is billed."""
        try:
            with self._errors(), ThreadPoolExecutor(_PARALLEL) as pool:
                listed = [item for items in pool.map(self._tables_in, self._datasets()) for item in items]
                return without_lost_keys([info for info in pool.map(self._describe, listed) if info])
        except QueryError as error:
            raise self._address.unreachable(self._source, error.cause) from None

    def _datasets(self) -> list[str]:
        if self._dataset:
            return [self._dataset]
        return [item.dataset_id for item in self._client.list_datasets(self._project, **self._patience)]

    def _tables_in(self, dataset: str) -> list[Any]:
        from google.api_core.exceptions import Forbidden

        try:
            return list(self._client.list_tables(f"{self._project}.{dataset}", page_size=1000, **self._patience))
        except Forbidden as error:
            if self._dataset or _reason(error) != "accessDenied":
                raise
            return []

    def _describe(self, item: Any) -> TableInfo | None:
        """None for a table that the login may not see, or that has just gone."""
        from google.api_core.exceptions import Forbidden, NotFound

        try:
            table = self._client.get_table(item.reference, **self._patience)
        except (Forbidden, NotFound) as error:
            if _reason(error) not in ("accessDenied", "notFound"):
                raise
            return None
        if not table.schema:
            return None
        keys, is_stored = table.table_constraints, table.table_type == "TABLE"
        return TableInfo(
            self._named(table),
            tuple(ColumnInfo(field.name, _type_of(field), field.description or "") for field in table.schema),
            table.description or "",
            tuple(keys.primary_key.columns) if keys and keys.primary_key else (),
            tuple(map(self._foreign_key, keys.foreign_keys or ())) if keys else (),
            view=table.table_type in ("VIEW", "MATERIALIZED_VIEW"),
            definition=table.view_query or table.mview_query or "",
            rows=table.num_rows if is_stored else None,
            size=table.num_bytes if is_stored else None,
            # Streamed rows can be read before they count as a change.
            changed=str(table.modified or "") if is_stored and not table.streaming_buffer else "",
        )

    def _named(self, table: Any) -> Table:
        catalog = self._catalog if table.project == self._project else table.project
        return Table(self._source, table.table_id, table.dataset_id, catalog)

    def _foreign_key(self, key: Any) -> ForeignKey:
        own = tuple(pair.referencing_column for pair in key.column_references)
        others = tuple(pair.referenced_column for pair in key.column_references)
        return ForeignKey(own, self._named(key.referenced_table), others)

    def estimate(self, sql: str) -> int:
        """By a dry run, which is free. BigQuery also says there whether the text is one SELECT."""
        with self._errors():
            job = self._submit(sql, dry_run=True)
        if job.statement_type != "SELECT":
            raise not_a_read()
        scanned = job.total_bytes_processed or 0
        least = _LEAST_BILLED * max(len(job.referenced_tables), 1) if scanned else 0
        self._estimated = sql, max(scanned, least)
        return self._estimated[1]

    def run(self, sql: str, max_rows: int, max_bytes: int | None = None) -> Rows:
        if self._estimated[0] != sql:
            self.estimate(sql)
        # BigQuery takes a limit of 0 for none.
        limit = {} if max_bytes is None else {"maximum_bytes_billed": max(max_bytes, 1)}
        try:
            with self._errors():
                self._job = self._submit(sql, **limit)
                result = self._job.result(max_results=max_rows, retry=self._patience["retry"], job_retry=None)
                rows = (row.values() for row in result)
                found = fetched((field.name for field in result.schema), lambda n: list(islice(rows, n)), max_rows)
        except KeyboardInterrupt:
            self.interrupt()
            raise
        finally:
            job, self._job = self._job, None
        return replace(found, billed=job.total_bytes_billed)

    def _submit(self, sql: str, **settings: Any) -> Any:
        from google.cloud.bigquery import QueryJobConfig

        config = QueryJobConfig(use_legacy_sql=False, labels=_LABELS, **settings)
        if self._dataset:
            config.default_dataset = f"{self._project}.{self._dataset}"
        # A job that the driver ran again would be billed again, and could not be cancelled.
        return self._client.query(_screened(sql), config, job_retry=None, **self._patience)

    def history(self, days: int) -> Counter[str]:
        """The jobs of the project that pays: everybody's if the login may list them, and otherwise its own."""
        from google.api_core.exceptions import Forbidden

        since = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days)
        wanted = {"min_creation_time": since, "state_filter": "done", "max_results": MAX_HISTORY, "page_size": 1000}
        with self._errors():
            try:
                return _queries_of(self._client.list_jobs(all_users=True, **wanted, **self._patience))
            except Forbidden:
                return _queries_of(self._client.list_jobs(**wanted, **self._patience))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turns the driver's errors into ours."""
        from google.api_core import exceptions
        from google.auth.exceptions import GoogleAuthError

        try:
            yield
        except (GoogleAuthError, exceptions.Unauthorized, exceptions.RetryError, OSError) as error:
            raise self._address.unreachable(self._source, error) from None
        except exceptions.GoogleAPICallError as error:
            message = (error.errors[0].get("message") if error.errors else "") or error.message
            if _reason(error) == "bytesBilledLimitExceeded":
                raise CapError(f"BigQuery stopped the query at `max_gb`: {message.rstrip('.')}.") from None
            raise QueryError(f"{message.rstrip('.')}.") from None

    def interrupt(self) -> None:
        if job := self._job:
            with suppress(QueryError, UnreachableError), self._errors():
                self._client.cancel_job(job.job_id, location=job.location, retry=None, timeout=5)

    def close(self) -> None:
        self._client.close()


@lru_cache(maxsize=16)
def _screened(sql: str) -> str:
    from evo.sql.tokens import unambiguous

    sql = unambiguous(sql, "bigquery")
    BigQuery.screen(sql)
    return sql


def _credentials(options: dict[str, str], root: Path) -> Any:
    """A token, or a service account's key. With neither, the driver finds the application default credentials."""
    from google.oauth2.credentials import Credentials
    from google.oauth2.service_account import Credentials as ServiceAccount

    if "access_token" in options:
        return Credentials(options["access_token"])
    if "credentials_file" not in options:
        return None
    try:
        return ServiceAccount.from_service_account_file(
            str(root / Path(options["credentials_file"]).expanduser()), scopes=_SCOPES
        )
    except (OSError, ValueError):  # The error would quote the option, which may be the key itself by mistake.
        fix = "Give the path of its JSON file, or leave it out to use the application default credentials."
        raise UnreachableError("`credentials_file` is not a service account's key.", fix) from None


def _type_of(field: Any) -> str:
    name = _TYPES.get(field.field_type, field.field_type)
    if name == "STRUCT":
        name = f"STRUCT<{', '.join(f'{inner.name} {_type_of(inner)}' for inner in field.fields)}>"
    return f"ARRAY<{name}>" if field.mode == "REPEATED" else name


def _reason(error: Any) -> str:
    return error.errors[0].get("reason", "") if error.errors else ""


def _queries_of(jobs: Iterator[Any]) -> Counter[str]:
    succeeded = (job for job in jobs if job.job_type == "query" and not job.error_result)
    return Counter(job.query for job in succeeded if job.query and job.labels.get("tool") != TAG)
