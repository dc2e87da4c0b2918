package sql

import "github.com/weir/weir/lang/expression"

// Rehearse is component.Rehearser.
func (c *putConfig) Rehearse(env *expression.Env) (claim string, err error) {
	if c.Table == nil {
		return "", nil
	}
	name, err := c.Table.Text(env)
	if err != nil {
		return "", err
	}
	return "", tableNameError(name)
}
