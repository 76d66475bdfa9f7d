"""The import page. The server keeps no uploaded file: the browser sends it again to confirm."""
