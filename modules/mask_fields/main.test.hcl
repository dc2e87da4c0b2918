test "personal_data_is_masked" {
  parameters = { reader = "csv", remove = ["name"], keep_last = { card = 4, pin = 0 }, emails = ["e-mail"] }

  given "input.in" {
    content = <<-EOT
      id,name,card,pin,e-mail
      1,A,4000123456789010,1234,a.b@example.com
      2,B,1234567,,no address
      3,C,,1,c@example.org (call 555)
    EOT
  }

  expect "output.out" {
    content = <<-EOT
      {"id":"1","card":"****9010","pin":"****","e-mail":"****@example.com"}
      {"id":"2","card":"****","pin":null,"e-mail":"****"}
      {"id":"3","card":null,"pin":"****","e-mail":"****"}
    EOT
  }
}

test "numbers_are_masked_as_text" {
  parameters = { keep_last = { account = 2 } }

  given "input.in" { records = [{ account = 123456 }] }

  expect "output.out" { records = [{ account = "****56" }] }
}

test "a_renamed_field_does_not_slip_through" {
  parameters = { reader = "jsonl", emails = ["email"], remove = ["phone"], optional = ["phone"] }

  given "input.in" {
    content = <<-EOT
      {"id": 1, "email": "a@example.com"}
      {"id": 2, "Email": "b@example.com"}
    EOT
  }

  expect "output.out" { records = [{ id = 1, email = "****@example.com" }] }
  expect "output.unmasked" { records = [{ id = 2 }] }
}
