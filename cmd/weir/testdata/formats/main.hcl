parameter "deliver" {
  type    = bool
  default = false
}

service "csv" "typed" { fields = { n = "int" } }
service "sql" "db" { url = "sqlite:db/rows.db" }

flow "f" {
  processor "get_file" "in" {
    directory = "in"
    pattern   = "*.csv"
    settle    = "0s"
  }

  processor "put_file" "bytes" {
    from    = [in.success]
    path    = "out/{{ attr.filename }}"
    enabled = param.deliver
  }

  processor "update_record" "double" {
    from   = [in.success]
    reader = service.typed
    set    = { n = "record.n * 2" }
  }

  processor "put_file" "records" {
    from    = [double.success]
    writer  = "jsonl"
    path    = "out/{{ stem(attr.filename) }}.jsonl"
    enabled = param.deliver
  }

  processor "get_file" "texts" {
    directory = "in"
    pattern   = "*.txt"
    settle    = "0s"
  }

  processor "split_text" "lines" { from = [texts.success] }

  processor "put_file" "staged" {
    from        = [lines.success]
    path        = "out/lines.txt"
    on_conflict = "append"
    enabled     = param.deliver
  }

  processor "generate" "rows" {
    content = "n\n2\n3\n1\n"
    enabled = !param.deliver
  }

  processor "split_record" "ranked" {
    from       = [rows.success]
    reader     = service.typed
    attributes = { priority = "record.n" }
  }

  # Its failure is waiting to come round again.
  processor "update_attribute" "loop" {
    from = [rows.success, loop.failure]
    set  = { n = "param.deliver ? 1 : number(attr.missing) + 1" }

    retry {
      attempts = 1
      backoff  = "1ms"
    }
  }

  processor "put_file" "looped" {
    from = [loop.success]
    path = "out/looped"
  }

  # The next three meet a destination that is down: one after sorting, two after their intents.
  processor "put_file" "sorted" {
    from        = [ranked.success]
    writer      = "jsonl"
    path        = "down/sorted.jsonl"
    on_conflict = "append"

    queue { order = "priority" }
    retry { attempts = 1 }
  }

  processor "put_file" "noted" {
    from = [rows.success]
    path = param.deliver ? "down/replanned" : "down/noted"

    retry { attempts = 1 }
  }

  processor "put_sql" "table" {
    from         = [rows.success]
    reader       = service.typed
    database     = service.db
    table        = "rows"
    create_table = true

    retry { attempts = 1 }
  }
}
