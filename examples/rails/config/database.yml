# DATABASE_URL overrides these, in every environment.
development:
  adapter: postgresql
  database: blog_development

test:
  adapter: postgresql
  database: blog_test
