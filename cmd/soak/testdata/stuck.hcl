parameter "release" {
  type    = bool
  default = false
}

flow "stuck" {
  processor "get_file" "in" {
    directory = "in"
    settle    = "0s"
    after     = "delete"
  }

  processor "route_on_attribute" "sort" {
    from   = [in.success]
    routes = { stuck = "attr.filename endsWith '.stuck'" }
  }

  processor "put_file" "held" {
    from        = [sort.stuck]
    path        = "released"
    on_conflict = "append"
    enabled     = param.release
  }

  processor "put_file" "out" {
    from = [sort.unmatched]
    path = "out/{{ attr.filename }}"
  }
}
