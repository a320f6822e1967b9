// Swagger UI, with forms that work as they are prefilled.

// Left alone, Swagger fills each optional field with its first choice or the word "string", and sends that.
function leaveOptionsEmpty(specification) {
  for (const { post } of Object.values(specification.paths)) {
    const form = post?.requestBody.content["multipart/form-data"]?.schema;
    for (const [name, field] of Object.entries(form?.properties ?? {})) {
      if (form.required.includes(name)) continue;
      if (field.default !== undefined) field.description = `${field.description} By default \`${field.default}\`.`;
      delete field.default;
      field.examples = [""];
    }
  }
  return specification;
}

// One input for any number of files. Until the user chooses some, it holds the route's examples.
function filePicker({ React, Im }) {
  return function FilePicker({ schema, value, onChange }) {
    const examples = () => [...(schema.get("x-example-files") ?? [])].map(([name, text]) => new File([text], name));
    const files = Im.List.isList(value) ? value.filter((one) => one instanceof File).toArray() : [];
    React.useEffect(() => {
      if (!files.length && examples().length) onChange(Im.List(examples()));
    });
    return React.createElement(
      "div",
      null,
      React.createElement("input", {
        type: "file",
        multiple: true,
        onChange: ({ target }) => onChange(Im.List([...target.files])),
      }),
      React.createElement("p", null, `To be sent: ${files.map((file) => file.name).join(", ")}`),
    );
  };
}

const workingForms = () => ({
  wrapComponents: {
    JsonSchemaForm(Original, system) {
      const FilePicker = filePicker(system);
      const takesFiles = ({ schema }) => schema?.getIn(["items", "format"]) === "binary";
      return (props) => system.React.createElement(takesFiles(props) ? FilePicker : Original, props);
    },
    // This is the box "Send empty value", which is ticked at first.
    ParameterIncludeEmpty: () => () => null,
  },
});

const specification = leaveOptionsEmpty(await (await fetch("openapi.json")).json());
// Relative to this page, so that it works behind a path prefix.
specification.servers = [{ url: new URL(".", document.baseURI).href.replace(/\/$/, "") }];
SwaggerUIBundle({
  spec: specification,
  dom_id: "#reference",
  deepLinking: true,
  tryItOutEnabled: true,
  validatorUrl: null,
  plugins: [workingForms],
});
