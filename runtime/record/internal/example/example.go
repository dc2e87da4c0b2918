// Package example builds the examples of formats, which all have the same outline.
package example

import "fmt"

// Converting returns a project whose flow, named files, passes files from inbox through
// convert to out. Service is the project's service block.
func Converting(service, reader, writer, extension string) string {
	return fmt.Sprintf(`%s

flow "files" {
  processor "get_file" "inbox" { directory = "in" }

  processor "convert_record" "convert" {
    from   = [inbox.success]
    reader = %s
    writer = %s
  }

  processor "put_file" "out" {
    from = [convert.success]
    path = "out/{{ stem(attr.filename) }}.%s"
  }
}
`, service, reader, writer, extension)
}

// Writing returns a project whose flow, named files, writes CSV files from inbox to out
// with a format, and reads them again in check, as a test cannot spell out binary content.
func Writing(service, format, extension string) string {
	return fmt.Sprintf(`%s

flow "files" {
  processor "get_file" "inbox" { directory = "in" }

  processor "convert_record" "convert" {
    from   = [inbox.success]
    reader = "csv"
    writer = %s
  }

  processor "put_file" "out" {
    from = [convert.success]
    path = "out/{{ stem(attr.filename) }}.%s"
  }

  processor "log" "check" {
    from   = [convert.success]
    reader = %[2]s
    drop   = ["success"]
  }
}
`, service, format, extension)
}

// Test returns a test for either project: given content, these records leave a place.
func Test(name, content, place, records string) string {
	return fmt.Sprintf(`test %q {
  given "files.inbox" {
    content    = %q
    attributes = { filename = "sample" }
  }

  expect "files.%s" {
    records = [%s]
  }
}
`, name, content, place, records)
}
