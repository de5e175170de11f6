"""Parts that know no language, for any kind of workspace."""
