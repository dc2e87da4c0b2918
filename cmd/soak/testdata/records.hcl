service "csv" "rows" { fields = { n = "int" } }

flow "records" {
  processor "get_file" "in" {
    directory = "in"
    settle    = "0s"
  }

  processor "update_record" "double" {
    from   = [in.success]
    reader = service.rows
    set    = { n = "record.n * 2" }
  }

  processor "put_file" "out" {
    from   = [double.success]
    writer = "csv"
    path   = "out"
  }
}
