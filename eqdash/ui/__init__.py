"""What the pages share. This is the only package that imports streamlit."""
