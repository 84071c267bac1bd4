"""The page in the browser. Python holds the state and works out the charts; `vue/` only draws them."""
