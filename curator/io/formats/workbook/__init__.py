"""xlsx, xls and ods workbooks, with their formatting."""
