test "only_the_last_digits_stay" {
  given "payments.inbox" {
    content    = "card\n5500005555555559\n"
    attributes = { filename = "a.csv" }
  }

  expect "payments.out" { records = [{ card = "************5559" }] }
}
