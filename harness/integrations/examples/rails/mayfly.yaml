fixtures:
  - command: env RAILS_ENV=test bin/rails db:schema:load:primary db:seed
databases:
  events:
    fixtures:
      - sql: CREATE TABLE events (id serial PRIMARY KEY)
