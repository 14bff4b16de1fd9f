"""Reports as single HTML files. A report is a template that extends `base.html`, and a call to `page.render`."""
