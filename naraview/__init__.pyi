from .errors import NaraViewError as NaraViewError
from .errors import UsageError as UsageError
