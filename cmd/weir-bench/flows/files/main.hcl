parameter "inbox" { type = string }
parameter "outbox" { type = string }

flow "files" {
  processor "get_file" "inbox" {
    directory = param.inbox
  }

  processor "put_file" "copy" {
    from = [inbox.success]
    path = "${param.outbox}/{{ attr.filename }}"
  }
}
