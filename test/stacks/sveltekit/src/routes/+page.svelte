<p>Home</p>
