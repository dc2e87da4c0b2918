parameter "hub" { type = string }

flow "hub" {
  processor "receive_weir" "edge" {
    address = param.hub
    token   = secret("file:token")
  }

  processor "put_file" "out" {
    from        = [edge.success]
    path        = "out"
    on_conflict = "append"
  }
}
