"""The properties that any item may have, whatever the design says."""

from designer.design.fields import Field
from designer.exports.forms import ObjectForm, Property, ValueForm

# The ids by which the SDKs and the gateway can all address an item.
ID_PATTERN = r"^(?!\.\.?$)[^/\\?#%\x00-\x1f\x7f]*[^/\\?#%\x00-\x20\x7f]$"

_TEXT = ValueForm(Field(type="string"))
_NUMBER = ValueForm(Field(type="int"))
_SECONDS = ValueForm(Field(type="int", min=-1, max=2**31 - 1))

SYSTEM_PROPERTIES = ObjectForm(
    "System properties",
    "What Cosmos DB adds to an item, and the item's own time to live.",
    (
        Property("_rid", _TEXT, False),
        Property("_self", _TEXT, False),
        Property("_etag", _TEXT, False, "Changes with every write."),
        Property("_attachments", _TEXT, False),
        Property("_ts", _NUMBER, False, "The last write, in seconds since 1970."),
        Property("_lsn", _NUMBER, False, "Only in the change feed."),
        Property("_writeBegun", _TEXT, False, "The functions' note that a write is under way."),
        Property("_repairStamp", _TEXT, False, "Changes when the functions correct a count."),
        Property("ttl", _SECONDS, False, "Seconds from the last write to expiry; -1 is never."),
    ),
)
