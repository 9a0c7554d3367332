"""The names on which a deployment and its function must agree."""

TASK_BEGAN = "com.oraclecloud.dataintegration.createtaskrun.begin"
TASK_ENDED = "com.oraclecloud.dataintegration.createtaskrun.end"
OBJECT_CREATED = "com.oraclecloud.objectstorage.createobject"
OBJECT_UPDATED = "com.oraclecloud.objectstorage.updateobject"
HARVEST_ENDED = "com.oraclecloud.datacatalog.harvestjob.end"

SWEEP_REQUEST = '{"sweep": true}'
MAX_CALL_SECONDS = 300
"""The longest that OCI lets a caller wait for the function."""

METRIC_NAMESPACE = "lakegauge"
SWEEP_METRIC = "Sweeps"
ERROR_METRIC = "Errors"
DEPLOYMENT_DIMENSION = "deployment"

HISTORY_KEY = ("history", "key")
"""The owner and key of the secret that keys the hashes in histories."""

# The data bucket's folders. Profiles and reports may expire by age; the others never.
RECORDS = "records/"
HISTORY = "history/"
PROFILES = "profiles/"
REPORTS = "reports/"
HEALTH_PAGE = "health.html"
