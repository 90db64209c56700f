"""How a service starts: settings first, then proof that Redis and the object store accept them."""

import os
import secrets
import sys
import time
from collections.abc import Callable
from pathlib import Path

import redis
from minio.error import S3Error
from pydantic import ValidationError

from counterform.errors import CounterformError
from counterform.settings import PREFIX, Settings, load, unknown_variables, wrong
from counterform.store import Store
from counterform.store.connection import as_outage
from counterform.store.recovery import STAMP, Stamp
from counterform_services.runtime.broker import Broker
from counterform_services.runtime.logs import configure_logs, log

_PATIENCE_SECONDS = 20  # for servers that start at the same time as we do
_UNTRUSTED = "CERTIFICATE_VERIFY_FAILED"
_S3_SETTINGS = {  # S3's error code → the setting that is wrong
    "InvalidAccessKeyId": "S3_ACCESS_KEY",
    "SignatureDoesNotMatch": "S3_SECRET_KEY",
    "AuthorizationHeaderMalformed": "S3_REGION",
    "InvalidRegion": "S3_REGION",
    "PermanentRedirect": f"S3_REGION or {PREFIX}S3_ENDPOINT",
    "BucketAlreadyExists": "S3_BUCKET",
    "AccessDenied": f"S3_ACCESS_KEY, {PREFIX}S3_SECRET_KEY or {PREFIX}S3_BUCKET",
}

# A check returns None if all is well. It raises an error that waiting cannot cure, such as a wrong
# password, and returns one that it might, such as a refused connection.
Check = Callable[[Store], CounterformError | None]


def run_service(service: str, serve: Callable[[Settings], None]) -> None:
    """Check the settings and the servers, then call `serve`. Exits with a message if they fail."""
    # Each worker process has one core; the numeric libraries read these when first imported.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    try:
        unknown = unknown_variables()
        settings = load(Settings)
        configure_logs(service, settings.log_level)
        if unknown:
            log.warning("unknown variables ignored", names=unknown)
        if settings.ready_file:
            _require_writable("READY_FILE", settings.ready_file.parent)
            settings.ready_file.parent.mkdir(parents=True, exist_ok=True)
        if service == "matcher":
            _require_writable("INDEX_FOLDER", settings.index_folder)
        _run_checks(settings, _check_redis, _check_same_bucket, _check_bucket)
        log.info("started")
        serve(settings)
    except CounterformError as error:
        sys.exit(f"The {service} cannot start. {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    log.info("stopped")


def open_store(settings: Settings) -> Store:
    """The store, with Celery to carry its jobs' messages. Nothing connects until it is used."""
    return Store(settings, Broker(settings).send)


def verify(settings: Settings) -> None:
    """Raise `invalid_setting`, naming the variable, unless both servers answer to our settings."""
    _run_checks(settings, _check_redis, _check_bucket)


def _run_checks(settings: Settings, *checks: Check) -> None:
    """Repeat each check until it passes, or raise its error once the time is up."""
    store = open_store(settings)
    with store.redis:
        for check in checks:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while obstacle := check(store):
                if time.monotonic() > deadline:
                    raise obstacle
                time.sleep(0.2)


def _require_writable(setting: str, folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise wrong(setting, f"{nearest} is not a folder that this user can write to.")


def _check_redis(store: Store) -> CounterformError | None:
    try:
        info = _info_once_loaded(store)
    except redis.AuthenticationError:
        names = "REDIS_URL" + (f" or {PREFIX}REDIS_PASSWORD" * bool(store.settings.redis_password))
        raise wrong(names, "Redis refused the user name or password.") from None
    except redis.RedisError as error:
        if _UNTRUSTED in str(error):
            raise wrong(f"REDIS_CA_FILE or {PREFIX}REDIS_URL", _distrust("Redis")) from None
        if not (outage := as_outage(error)):
            need = "It must be Redis 7 or later, not a cluster, and allow scripts."
            raise wrong("REDIS_URL", f'Redis said "{error}". {need}') from None
        return None if outage.code == "storage_full" else wrong("REDIS_URL", str(error))
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        raise wrong("REDIS_URL", "this Redis evicts keys. Set its maxmemory-policy to noeviction.")
    return None


def _info_once_loaded(store: Store) -> dict[str, object]:
    """Redis's INFO. A large Redis may take minutes to load its data, and no setting is to blame."""
    while True:
        try:
            return dict(store.redis.info())
        except redis.BusyLoadingError:
            log.info("waiting for Redis to load its data")
            time.sleep(1)


def _check_same_bucket(store: Store) -> CounterformError | None:
    """Refuse a Redis whose catalogue belongs to a bucket other than the one in our settings.

    The sweeper would not notice: it compares the two only after Redis restarts, and it may have
    been given the right bucket itself.
    """
    try:
        state = store.state.fields()
        if "checked" not in state or _bucket_id(store) == state["store"]:
            return None
    except redis.RedisError as error:
        return None if "MISCONF" in str(error) else wrong("REDIS_URL", str(error))
    except CounterformError as error:
        return _as_wrong_setting(error)
    raise wrong(
        f"S3_BUCKET, {PREFIX}S3_ENDPOINT or {PREFIX}REDIS_URL",
        "this Redis holds the catalogue of another bucket.",
    )


def _check_bucket(store: Store) -> CounterformError | None:
    try:
        if _bucket_id(store) is None and not store.bucket.exists():
            store.bucket.create()
        store.bucket.remove(secrets.token_hex(16))  # nothing is there, but a read-only key fails
    except CounterformError as error:
        return None if error.code == "storage_full" else _as_wrong_setting(error)
    return None


def _bucket_id(store: Store) -> str | None:
    """The random id that the bucket was given at its first use, or None if it is new or missing."""
    try:
        stamp = store.bucket.get(STAMP)
        return Stamp.model_validate_json(stamp).id if stamp else None
    except ValidationError:
        raise wrong("S3_ENDPOINT", f"what it gave as {STAMP} is not ours.") from None
    except CounterformError as error:
        if _s3_code(error) == "NoSuchBucket":
            return None
        raise


def _as_wrong_setting(error: CounterformError) -> CounterformError:
    """Name the setting behind the object store's failure. Raises it if waiting cannot help."""
    if error.code == "invalid_setting":
        raise error
    if setting := _S3_SETTINGS.get(_s3_code(error) or ""):
        raise wrong(setting, error.detail) from None
    if _UNTRUSTED in str(error.__cause__):
        raise wrong(f"S3_CA_FILE or {PREFIX}S3_ENDPOINT", _distrust("the object store")) from None
    return wrong("S3_ENDPOINT", error.detail)


def _s3_code(error: CounterformError) -> str | None:
    return error.__cause__.code if isinstance(error.__cause__, S3Error) else None


def _distrust(server: str) -> str:
    return f"the certificate of {server} is untrusted, expired or for another host name."
