package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/weir/weir/lang/expression"
	"github.com/weir/weir/lang/value"
	"github.com/weir/weir/runtime/component"
)

type evalOptions struct {
	attrs, params []string
	record        string
	template      bool
}

func newEvalCommand() *cobra.Command {
	var options evalOptions
	cmd := &cobra.Command{
		Use:   "eval EXPRESSION",
		Short: "Try out an expression or a template",
		Example: `  weir eval 'record.price * 1.19' --record '{"price": 12.50}'
  weir eval 'number(attr.value) >= param.level' --attr value=71 --param level=70
  weir eval --template 'out/{{ stem(attr.filename) }}.jsonl' --attr filename=a.csv
  weir eval -- '-7 / 2'`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringArrayVar(&options.attrs, "attr", nil, "an attribute, as `NAME=TEXT`; may be repeated")
	cmd.Flags().StringArrayVar(&options.params, "param", nil, "a parameter, as `NAME=VALUE`: JSON, or else text; may be repeated")
	cmd.Flags().StringVar(&options.record, "record", "", "the record, as a `JSON` object")
	cmd.Flags().BoolVar(&options.template, "template", false, "take the argument as text with {{ }} in it")
	format := addFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := options.evaluate(args[0], cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		return printEvalResult(cmd.OutOrStdout(), result, format)
	}
	return cmd
}

func (o *evalOptions) evaluate(source string, stderr io.Writer) (any, error) {
	scope, env, err := o.surroundings()
	if err != nil {
		return nil, err
	}
	if o.template {
		template, problems := expression.CompileTemplate(source, scope)
		if printExpressionProblems(stderr, source, problems); template == nil {
			return nil, errReported
		}
		return template.Text(env)
	}
	compiled, problems := expression.Compile(source, scope, value.Any)
	if printExpressionProblems(stderr, source, problems); compiled == nil {
		return nil, errReported
	}
	return compiled.Eval(env)
}

func (o *evalOptions) surroundings() (scope expression.Scope, env *expression.Env, err error) {
	attrs, err := namedTexts("--attr", o.attrs)
	if err != nil {
		return scope, nil, err
	}
	flowFile := &component.FlowFile{Created: time.Now().UnixNano()}
	for i, name := range attrs.Keys {
		flowFile.Attrs = flowFile.Attrs.With(name, attrs.Values[i].(string))
	}
	env = &expression.Env{FlowFile: flowFile}

	params, err := namedTexts("--param", o.params)
	if err != nil {
		return scope, nil, err
	}
	for i, text := range params.Values {
		if v, err := value.ParseJSON(text.(string)); err == nil {
			params.Values[i] = v
		}
	}
	scope.Constants = map[string]*value.Object{"param": params}

	if o.record == "" {
		return scope, env, nil
	}
	record, err := value.ParseJSON(o.record)
	if err != nil {
		return scope, nil, fmt.Errorf("--record is not JSON: %w", err)
	}
	fields, ok := record.(*value.Object)
	if !ok {
		return scope, nil, errors.New(`--record must be an object, such as {"value": 70}`)
	}
	scope.Record, env.Record = &value.Schema{}, expression.RecordOf(fields)
	return scope, env, nil
}

func namedTexts(flag string, settings []string) (*value.Object, error) {
	texts := &value.Object{}
	for _, setting := range settings {
		name, text, ok := strings.Cut(setting, "=")
		switch {
		case !ok || name == "":
			return nil, fmt.Errorf("%s takes NAME=VALUE, not %q", flag, setting)
		case slices.Contains(texts.Keys, name):
			return nil, fmt.Errorf("%s gives %s twice", flag, name)
		}
		texts.Add(name, text)
	}
	return texts, nil
}

// printExpressionProblems underlines each problem in the line on which it starts.
func printExpressionProblems(w io.Writer, source string, problems []expression.Problem) {
	for _, p := range problems {
		severity := "Error"
		if p.Warning {
			severity = "Warning"
		}
		before := source[strings.LastIndexByte(source[:p.Start], '\n')+1 : p.Start]
		rest, _, _ := strings.Cut(source[p.Start:], "\n")
		marked := rest[:min(len(rest), p.End-p.Start)]
		fmt.Fprintf(w, "%s: %s\n  %s\n  %s%s\n%s\n", severity, p.Summary, strings.ReplaceAll(before+rest, "\t", " "),
			strings.Repeat(" ", utf8.RuneCountInString(before)), strings.Repeat("^", max(1, utf8.RuneCountInString(marked))), p.Detail)
	}
}

func printEvalResult(w io.Writer, result any, format *formatFlag) (err error) {
	typeName, text := "nil", "nil"
	if result != nil {
		typeName = value.TypeOf(result).String()
		if text, err = value.Text(result); err != nil {
			return err
		}
	}
	if !format.isJSON() {
		_, err = fmt.Fprintln(w, text)
		return err
	}
	encoded, err := value.AppendJSON(nil, result)
	if err != nil {
		return err
	}
	return printJSON(w, map[string]any{"type": typeName, "value": json.RawMessage(encoded)})
}
