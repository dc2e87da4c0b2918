# Logger CSV files go into a database, and hot readings to an alarm file.
project "plant" {}

parameter "inbox" {
  type        = string
  description = "Where the loggers leave their files."
}

parameter "outbox" {
  type        = string
  description = "Where the alarm file goes."
}

parameter "alarm_level" {
  type        = number
  description = "The temperature, in degrees Celsius, from which a reading is an alarm."
  default     = 70
}

parameter "db_url" {
  type      = string
  sensitive = true
}

parameter_context "dev" {
  values = { inbox = "data", outbox = "out", db_url = "sqlite:out/readings.db" }
}

parameter_context "prod" {
  values = { inbox = "/srv/loggers", outbox = "/srv/out", db_url = secret("env:READINGS_DB") }
}

environment "dev" {
  context = "dev"
  default = true
}

environment "prod" {
  context = "prod"
}

service "csv" "readings" {
  fields = { id = "int", ts = "timestamp", device = "string", type = "string", value = "float" }
}

service "sql" "db" { url = param.db_url }

flow "sensors" {
  processor "get_file" "inbox" {
    directory = param.inbox
    pattern   = "*.csv"
  }

  processor "update_record" "enrich" {
    from   = [inbox.success]
    reader = service.readings
    set = {
      fahrenheit = "record.type == 'Temperature' ? round(record.value * 1.8 + 32, 1) : nil"
      logger     = "stem(attr.filename)"
    }
  }

  processor "route_record" "triage" {
    from   = [enrich.success]
    routes = { alarm = "record.type == 'Temperature' && record.value >= param.alarm_level" }
    drop   = ["unmatched"]
  }

  processor "put_file" "alarms" {
    from        = [triage.alarm]
    writer      = "jsonl"
    path        = "${param.outbox}/alarms.jsonl"
    on_conflict = "append"
  }

  processor "put_sql" "store" {
    from         = [enrich.success]
    database     = service.db
    table        = "readings"
    create_table = true
  }
}
