parameter "deliver" {
  type    = bool
  default = true
}

flow "split" {
  processor "get_file" "in" {
    directory = "in"
    settle    = "0s"
    after     = "delete"
  }

  processor "split_text" "lines" { from = [in.success] }

  processor "put_file" "out" {
    from        = [lines.success]
    path        = "out"
    on_conflict = "append"
    enabled     = param.deliver

    queue { max_size = "100GB" }
  }
}
