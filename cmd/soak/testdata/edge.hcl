parameter "hub" { type = string }

flow "edge" {
  processor "get_file" "in" {
    directory = "in"
    after     = "delete"
    settle    = "0s"
    every     = "2ms"
  }

  processor "split_text" "lines" {
    from  = [in.success]
    lines = 1
  }

  processor "get_file" "whole" {
    directory = "whole"
    after     = "delete"
    settle    = "0s"
  }

  processor "send_weir" "hub" {
    from      = [lines.success, whole.success]
    addresses = [param.hub]
    token     = secret("file:token")

    retry {
      backoff     = "2ms"
      max_backoff = "20ms"
    }
  }
}
