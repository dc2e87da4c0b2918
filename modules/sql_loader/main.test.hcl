service "sql" "db" { url = "sqlite:test.db" }

test "rows_say_where_they_came_from" {
  parameters = { directory = "in", database = service.db, table = "orders", keys = ["id"] }
  now        = "2027-01-31T12:00:00Z"

  given "inbox" {
    content    = "id,total\n007,12.50\n"
    attributes = { filename = "monday.csv" }
  }

  expect "output.loaded" {
    records = [{ id = "007", total = "12.50", source_file = "monday.csv", loaded_at = "2027-01-31T12:00:00Z" }]
  }
}

test "a_broken_row_does_not_hold_up_its_file" {
  parameters = { directory = "in", database = service.db, table = "events", reader = "jsonl", pattern = "*.jsonl" }

  given "inbox" {
    content    = "{\"id\": 1}\n{\"id\": \n{\"id\": 3}\n"
    attributes = { filename = "a.jsonl" }
  }

  expect "store" { records = [{ id = 1 }, { id = 3 }] }
  expect "stamp.failure" { count = 1 }
}
