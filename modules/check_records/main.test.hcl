test "bad_records_say_what_is_wrong" {
  parameters = {
    reader   = "jsonl"
    required = ["id", "unit price"]
    rules = {
      "price is positive" = "record['unit price'] > 0"
      "known currency"    = "record.currency == 'EUR' || record.currency == 'USD'"
    }
  }

  given "input.in" {
    content = <<-EOT
      {"id": 1, "unit price": 9.50, "currency": "EUR"}
      {"id": 2, "unit price": -1, "currency": "USD"}
      {"id": 3, "unit price": 0}
      {"id": " ", "currency": "EUR"}
    EOT
  }

  expect "output.valid" { records = [{ id = 1 }] }

  expect "output.invalid" {
    records = [
      { id = 2, problems = "price is positive" },
      { id = 3, problems = "known currency, price is positive" },
      { problems = "missing id, missing unit price" },
    ]
  }
}

test "required_fields_alone" {
  parameters = { required = ["id"], problems_field = "why" }

  given "input.in" { records = [{ id = 0 }, { id = null }] }

  expect "output.valid" { records = [{ id = 0 }] }
  expect "output.invalid" { records = [{ why = "missing id" }] }
}

test "a_rule_that_cannot_be_evaluated_is_a_dead_letter" {
  parameters = { reader = "jsonl", rules = { positive = "record.n > 0" } }

  given "input.in" { content = "{\"n\": \"7\"}\n{\"n\": 7}\n" }

  expect "output.valid" { records = [{ n = 7 }] }
  expect "check.failure" { count = 1 }
}
