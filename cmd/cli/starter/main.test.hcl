# A test reads no directory and writes no file: it says what a source emits, and what must come of it.
test "large_orders_need_a_review" {
  parameters = { review_from = 100 }

  given "orders.inbox" {
    content    = <<-CSV
      id,placed,customer,quantity,price
      1,2027-01-04,0042,2,49.99
      2,2027-01-04,0317,8,12.50
    CSV
    attributes = { filename = "monday.csv" }
  }

  expect "orders.review" {
    records = [{ id = 2, customer = "0317", total = 100 }]
  }

  expect "orders.accepted" {
    records = [{ id = 1, total = 99.98 }]
  }
}

test "a_bad_row_is_set_aside" {
  given "orders.inbox" {
    content    = <<-CSV
      id,placed,customer,quantity,price
      1,2027-01-04,0042,two,49.99
      2,2027-01-04,0317,8,12.50
    CSV
    attributes = { filename = "monday.csv" }
  }

  expect "orders.add_total.failure" {
    count      = 1
    attributes = { "error.line" = 2 }
  }

  expect "orders.accepted" {
    records = [{ id = 2 }]
  }
}
