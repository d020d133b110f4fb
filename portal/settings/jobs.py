"""The broker, and the limits on a job."""

from portal.settings.environment import DATA_DIR, env

JOB_LEASE_SECONDS = env.float("JOB_LEASE_SECONDS", 30)

(DATA_DIR / "broker").mkdir(parents=True, exist_ok=True)
CELERY_BROKER_URL = "filesystem://"
CELERY_BROKER_TRANSPORT_OPTIONS = dict.fromkeys(
    ["data_folder_in", "data_folder_out", "control_folder"], str(DATA_DIR / "broker")
)
