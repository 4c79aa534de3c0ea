development:
  dialect: postgres
  datasource: ${DB_SOURCE}
  dir: migrations
