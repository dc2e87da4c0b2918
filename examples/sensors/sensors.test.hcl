test "hot_readings_raise_an_alarm" {
  parameters = { alarm_level = 60 }

  given "sensors.inbox" {
    content    = <<-CSV
      id,ts,device,type,value
      1,2027-01-01T00:00:00Z,0041,Temperature,65
      2,2027-01-01T00:00:00Z,0041,Temperature,59.9
      3,2027-01-01T00:00:00Z,0042,Humidity,80
    CSV
    attributes = { filename = "hall.csv" }
  }

  expect "sensors.alarms" {
    count   = 1
    records = [{ id = 1, device = "0041", value = 65, fahrenheit = 149, logger = "hall" }]
  }

  expect "sensors.store" {
    records = [{ id = 1 }, { id = 2 }, { id = 3, fahrenheit = null }]
  }
}

# The file has a title line, semicolons and decimal commas.
test "a_spreadsheet_export_is_read" {
  given "sensors.inbox" { file = "data/kiln.csv" }

  expect "sensors.triage.alarm" {
    records = [{ id = 9, ts = "2027-01-13T06:10:00Z", value = 70, logger = "kiln" }]
  }
}

test "a_bad_row_does_not_hold_up_its_neighbours" {
  given "sensors.inbox" {
    content    = <<-CSV
      id,ts,device,type,value
      1,2027-01-01T00:00:00Z,0041,Temperature,sensor fault
      2,2027-01-01T00:10:00Z,0041,Temperature,21.5
    CSV
    attributes = { filename = "hall.csv" }
  }

  expect "sensors.enrich.failure" {
    count      = 1
    attributes = { "error.line" = 2 }
  }

  expect "sensors.store" {
    records = [{ id = 2 }]
  }
}

test "alarms_go_out_while_the_database_is_down" {
  mock "sensors.store" { fault = "unavailable" }

  given "sensors.inbox" { file = "data/boiler-house.csv" }

  expect "sensors.alarms.success" { count = 1 }

  expect "sensors.store" { queued = 1 }
}
