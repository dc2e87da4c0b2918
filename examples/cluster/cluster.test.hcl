test "an_order_is_booked" {
  given "orders.new" { content = "two kettles\n" }

  expect "orders.book" {
    content    = ["two kettles\n"]
    properties = [{ path = "out/orders.txt" }]
  }
}
