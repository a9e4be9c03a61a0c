<p>About</p>
