flow "disk" {
  processor "listen_http" "in" { address = "127.0.0.1:0" }

  processor "put_file" "appended" {
    from        = [in.success]
    path        = "out/all.txt"
    on_conflict = "append"

    queue { max_size = "1GB" }
    retry {
      backoff     = "20ms"
      max_backoff = "100ms"
    }
  }

  processor "put_file" "whole" {
    from = [in.success]
    path = "out/whole/{{ attr.filename }}"

    queue { max_size = "20MB" }
    retry {
      backoff     = "20ms"
      max_backoff = "100ms"
    }
  }
}
