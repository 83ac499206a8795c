"""How files, tables and charts are written, for every stage that writes one."""
