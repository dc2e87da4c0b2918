package schema

import "github.com/weir/weir/lang/graph"

// References lists the services and the secrets that the properties refer to.
func (s *Spec) References(props graph.Properties) (services []graph.Address, secrets []string) {
	d := decoder{spec: s, with: Bindings{
		Secret: func(reference string) (string, error) {
			secrets = append(secrets, reference)
			return "", nil
		},
		Service: func(address graph.Address) (any, error) {
			services = append(services, address)
			return nil, nil
		},
	}}
	d.config(props)
	return services, secrets
}

// ServicesOf lists the services that a processor uses itself, its reader and writer among them.
func (s *Spec) ServicesOf(p *graph.Processor) []graph.Address {
	services, _ := s.References(p.Properties)
	for _, format := range []graph.Address{p.Reader, p.Writer} {
		if format != "" {
			services = append(services, format)
		}
	}
	return services
}
