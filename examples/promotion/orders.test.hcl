test "large_orders_go_to_review" {
  parameters = { review_from = 500 }

  given "orders.inbox" {
    content    = "id,customer,amount\n1, C-100 ,499.99\n2,C-200,500.00\n"
    attributes = { filename = "monday.csv" }
  }

  expect "orders.book" {
    records = [{ id = 1, customer = "c-100" }]
  }

  expect "orders.review" {
    records = [{ id = 2, customer = "c-200" }]
  }
}

test "an_unreadable_amount_spares_its_neighbours" {
  given "orders.inbox" {
    content    = "id,customer,amount\n1,C-100,ten\n2,C-200,20.00\n"
    attributes = { filename = "tuesday.csv" }
  }

  expect "orders.screen.tidy.failure" {
    count = 1
  }

  expect "orders.book" {
    records = [{ id = 2 }]
  }
}
