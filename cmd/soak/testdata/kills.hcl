service "csv" "rows" { fields = { n = "int" } }
service "sql" "db" { url = "sqlite:out/rows.db" }

flow "kept" {
  processor "get_file" "in" {
    directory = "in/kept"
    settle    = "0s"
  }

  processor "update_record" "double" {
    from   = [in.success]
    reader = service.rows
    set    = { n = "record.n * 2" }
  }

  processor "split_record" "pieces" {
    from    = [double.success]
    records = 7

    queue { max_count = 4 }
  }

  processor "put_file" "out" {
    from        = [pieces.success]
    writer      = "csv"
    path        = "out/kept.csv"
    on_conflict = "append"
  }

  processor "put_sql" "store" {
    from         = [double.success]
    database     = service.db
    table        = "kept"
    create_table = true
  }
}

flow "deleted" {
  processor "get_file" "in" {
    directory = "in/deleted"
    settle    = "0s"
    after     = "delete"
  }

  processor "put_file" "out" {
    from = [in.success]
    path = "out/whole/{{ attr.filename }}"
  }
}

flow "moved" {
  processor "get_file" "in" {
    directory = "in/moved"
    settle    = "0s"
    after     = "move"
    move_to   = "done"
  }

  processor "split_text" "lines" { from = [in.success] }

  processor "put_file" "out" {
    from        = [lines.success]
    path        = "out/moved.txt"
    on_conflict = "append"
  }
}

# One name is used again as soon as it is free.
flow "slot" {
  processor "get_file" "in" {
    directory = "in/slot"
    settle    = "0s"
    after     = "delete"
    every     = "5ms"
  }

  processor "put_file" "out" {
    from        = [in.success]
    path        = "out/slot.txt"
    on_conflict = "append"
  }
}

flow "posts" {
  processor "listen_http" "in" { address = "127.0.0.1:0" }

  processor "put_file" "out" {
    from        = [in.success]
    path        = "out/posts.jsonl"
    on_conflict = "append"
  }

  processor "put_sql" "store" {
    from         = [in.success]
    reader       = "jsonl"
    database     = service.db
    table        = "posts"
    create_table = true
  }
}
